"""Table 1: the test accuracy of six PSENNs and five Prob-PSENNs.

  prob-psenn table1 --datasets=mnist --seeds=3

Trains the runs that the workdir lacks, and writes tables/table1.md, .csv and .tex there.
"""

from experiments.shell import tabulating

if __name__ == "__main__":
    tabulating.run_paper_table(1)
