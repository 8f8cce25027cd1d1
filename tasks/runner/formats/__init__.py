"""The formats that several providers read or edit."""
