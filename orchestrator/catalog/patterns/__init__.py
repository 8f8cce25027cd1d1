"""Ruby's regular expressions, translated for the engines that targets have."""
