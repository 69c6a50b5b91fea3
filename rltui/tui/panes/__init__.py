"""The playground's six panes, the lesson pane and the settings controls."""
