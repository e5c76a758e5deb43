"""Answers, uncertainties and explanations under attacks, noise, blur and rotation."""
