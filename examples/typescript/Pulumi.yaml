name: example
runtime: nodejs
