# The wheel has no catalog. A test that installs this entry points git at a repository of its own.
name: notes
repo: https://plugins.invalid/lab.git
subdir: plugins/notes
sha: "1111111111111111111111111111111111111111"
description: A plugin in a folder of its repository.
maintainer: hermes-fleet lab
