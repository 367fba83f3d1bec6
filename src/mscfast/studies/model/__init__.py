"""A mixed model of rating files, with the tables and checks that a paper needs."""
