# conda env create -f environment.yml && conda activate tweetlab
name: tweetlab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - pip
  - pip:
      - --editable .[all]
