# One line a script.
system_tests += tests/system/languages.sh
system_tests += tests/system/message_times.sh
system_tests += tests/system/messages.sh
system_tests += tests/system/windows.sh
system_tests += tests/system/random_rma.sh
system_tests += tests/system/spinning.sh
system_tests += tests/system/window_deadlocks.sh
system_tests += tests/system/clocks.sh
system_tests += tests/system/command_line.sh
system_tests += tests/system/probes.sh
system_tests += tests/system/processes.sh
system_tests += tests/system/workloads.sh
system_tests += tests/system/keys.sh
system_tests += tests/system/layers.sh
system_tests += tests/system/distribution.sh
system_tests += tests/system/first_release.sh
EXTRA_DIST += tests/first_release
