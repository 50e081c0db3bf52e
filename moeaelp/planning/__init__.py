"""What a study will run: its eyes, predictors, splits, rivals and grid."""
