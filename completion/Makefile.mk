bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
dist_bashcompletion_DATA = completion/rmasim
dist_zshcompletion_DATA = completion/_rmasim

system_tests += tests/system/completion.sh
