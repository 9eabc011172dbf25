"""Starting and stopping plugins, and keeping their processes alive."""
