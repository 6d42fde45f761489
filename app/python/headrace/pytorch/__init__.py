"""from_torch: a DataLoader as a pipeline. Only this package imports PyTorch at its top."""
