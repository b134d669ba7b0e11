"""A trained model: its predictor, its checks of new data, its explanations and its file."""
