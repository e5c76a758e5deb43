"""Table 4: PSENN's error rate where Prob-PSENN's U_E is high, and where it is low.

  prob-psenn table4 --datasets=mnist --seeds=3

Trains the runs that the workdir lacks, and writes tables/table4.md, .csv and .tex there.
"""

from experiments.shell import tabulating

if __name__ == "__main__":
    tabulating.run_paper_table(4)
