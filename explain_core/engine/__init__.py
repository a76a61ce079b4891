"""The ensemble: any tree model as leaves that are boxes over cells."""
