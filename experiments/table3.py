"""Table 3: the share of test inputs that a threshold on U_E discards.

  prob-psenn table3 --datasets=mnist --seeds=3

Trains the runs that the workdir lacks, and writes tables/table3.md, .csv and .tex there.
"""

from experiments.shell import tabulating

if __name__ == "__main__":
    tabulating.run_paper_table(3)
