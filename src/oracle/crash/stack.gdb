# Follows every process of a command to its end, and prints the stack at each stop.
while 1
  if $_thread == 0
    inferior 1
  else
    sharedlibrary
    echo \n--- spv-reduce: stop ---\n
    info proc mappings
    backtrace 96
    printf "fault %lu %lu\n", $sp, $_siginfo._sifields._sigfault.si_addr
  end
  continue
end
