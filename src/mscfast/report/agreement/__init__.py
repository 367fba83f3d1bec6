"""The words, figures and tables of reliability."""
