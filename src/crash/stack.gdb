# Follows every process of a command to the first one that gets the signal, and prints its stack.
set confirm off
set width 0
set print frame-arguments none
set detach-on-fork off
set schedule-multiple on
unset environment LINES
unset environment COLUMNS
# Most processes and most runs need no symbols, which are slow to read.
set auto-solib-add off
run
while $_thread == 0
  inferior 1
  continue
end
sharedlibrary
echo \n--- spv-reduce: stack ---\n
info proc mappings
backtrace 64
printf "fault %lu %lu\n", $sp, $_siginfo._sifields._sigfault.si_addr
