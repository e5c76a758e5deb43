from pathlib import Path

from setuptools import find_packages, setup

setup(
    name="prob-psenn-tf",
    description="Prob-PSENN: uncertainty-aware explanations from sampled prototypes, in TensorFlow",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    python_requires=">=3.11",
    packages=find_packages(include=["prob_psenn_tf*", "baselines*", "experiments*"]),
    package_data={"": ["py.typed", "*.pyi", "*.csv", "web/*"]},
    entry_points={"console_scripts": ["prob-psenn = experiments.__main__:main"]},
    install_requires=[
        "absl-py>=2.1",
        "diskcache>=5.6",
        "filelock>=4.7",
        "huggingface_hub>=0.26",
        "imagecodecs>=2026.3.6",  # The first to decode fax scans, with tifffile 2026.3.3.
        "importlib-resources>=6",  # tensorflow-datasets needs it, and does not say so.
        "jinja2>=3.1",
        "joblib>=1.4",
        "keras>=3.15,<3.17",  # Earlier ones cannot open the models that we have released.
        "lazy-loader>=0.4",
        "matplotlib>=3.10",
        "numpy>=2.2",
        "openpyxl>=3.1.5",
        "pandas>=2.2.3",
        "pillow>=11.3",
        "pillow-heif>=1",
        "pyarrow>=17",
        "safetensors>=0.4",
        "scikit-learn>=1.6",
        "scipy>=1.15",
        "setuptools>=68",  # TFP imports distutils, which Python 3.12 dropped.
        "tabulate>=0.9",
        "tensorflow>=2.22",
        "tensorflow-datasets>=4.9.10",
        "tensorflow-probability[tf]>=0.25",
        "tifffile>=2026.3.3",
        "tqdm>=4.66",
        "wrapt>=1.16",
    ],
    extras_require={
        "gpu": ["tensorflow[and-cuda]"],
        "slurm": ["submitit>=1.5"],
        "attributions": ["lime>=0.2", "shap>=0.46"],
        "robustness": ["foolbox"],
        "tensorboard": ["tensorboard"],
        "peers": ["cleanlab>=2.7", "mapie>=1.2", "onnx", "onnxruntime", "torch>=2.6"],
        "dev": [
            "ai-edge-litert",
            "foolbox",
            "hypothesis",
            "import-linter",
            "mkdocs<2",
            "mkdocstrings[python]",
            "mypy",
            "playwright",
            "psutil",
            "pytest",
            "pytest-timeout",
            "pytest-xdist>=3.8",
            "ruff",
            "uv",
        ],
    },
)
