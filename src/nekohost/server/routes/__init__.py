"""The routes of the main port, a module for each subject."""
