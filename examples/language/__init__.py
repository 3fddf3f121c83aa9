"""A language model, and a writer for each format that `nnlap generate` takes."""
