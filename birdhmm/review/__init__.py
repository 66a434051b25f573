"""The browser app for checking candidates by ear."""
