"""Table 2: accuracy before and after discarding inputs with high U_E.

  prob-psenn table2 --datasets=mnist --seeds=3

Trains the runs that the workdir lacks, and writes tables/table2.md, .csv and .tex there.
"""

from experiments.shell import tabulating

if __name__ == "__main__":
    tabulating.run_paper_table(2)
