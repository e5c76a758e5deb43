"""`prob-psenn VERB`, which is `python -m experiments.VERB`."""

import runpy
import sys

_OWN_DATA = {
    "train": "train one model",
    "predict": "classify image files, with uncertainties",
    "explain": "draw the explanations of images",
    "evaluate": "measure a trained model on one split",
    "review": "write a page on mistakes, suspect labels and duplicates",
    "calibrate": "renew a model's thresholds from new labelled examples",
    "export": "write a model for serving, with its uncertainties and decisions",
    "compare": "Prob-PSENN beside its baselines, in one table",
    "sweep": "vary settings over seeds",
    "gpu_check": "compare a GPU with the CPU, in a few minutes",
}

_PAPER = {
    "table1": "the paper's Table 1: accuracy",
    "table2": "the paper's Table 2: accuracy after discarding by U_E",
    "table3": "the paper's Table 3: the share discarded",
    "table4": "the paper's Table 4: PSENN's errors by U_E",
    "figures": "the paper's figures",
    "claims": "the paper's claims on its prototypes and on U_E, measured",
}

_STUDIES = {
    "robustness": "answers and explanations under attacks and distortions",
    "encoding": "the variational encoder beside the paper's",
    "ablate": "undo each change of the recommended preset in turn",
    "attributions": "SENN's explanations beside LIME, SHAP and LRP",
    "photos": "the photos preset beside logistic regression and k-NN",
    "defects": "what regions are worth, and what a model of one class finds",
    "marks": "planted tags and watermarks: which are flagged, and what ignoring them mends",
    "decisions": "error rates and shortlists beside MAPIE, and doubt against data",
    "promises": "probabilities and promises on untidy data, where the truth is known",
    "benchmark": "measure speed against baselines",
    "results": "rebuild the published tables from their records",
}

VERBS = _OWN_DATA | _PAPER | _STUDIES
_GROUPS = {"For your own data": _OWN_DATA, "For the paper": _PAPER, "Our studies": _STUDIES}


def main() -> None:
    verb = sys.argv[1] if len(sys.argv) > 1 else "--help"
    if verb in VERBS:
        del sys.argv[1]
        runpy.run_module(f"experiments.{verb}", run_name="__main__", alter_sys=True)
    elif verb in ("--help", "-h", "help"):
        print("Usage: prob-psenn VERB [--flags]. `prob-psenn VERB --help` lists the flags.")
        for title, verbs in _GROUPS.items():
            lines = (f"  {name:<14}{about}" for name, about in verbs.items())
            print(f"\n{title}:", *lines, sep="\n")
    elif verb == "--version":
        from prob_psenn_tf import __version__

        print(f"prob-psenn {__version__}")
    else:
        sys.exit(f"Error: unknown verb {verb!r}. Choose from {', '.join(VERBS)}.")


if __name__ == "__main__":
    main()
