"""The stages joined: training, prediction and the model file."""
