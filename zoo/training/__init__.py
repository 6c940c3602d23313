"""From a named model and a corpus to a model folder: jobs, targets, losses and fitting."""
