name: example
runtime: go
