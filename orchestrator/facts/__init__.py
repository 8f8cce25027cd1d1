"""Facts on the controller: external, legacy and saved ones, and which of them wins."""
