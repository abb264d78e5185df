runtime: go
