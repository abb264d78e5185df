name: example
runtime:
  name: python
  options:
    virtualenv: venv
