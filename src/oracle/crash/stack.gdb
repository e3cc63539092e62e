# Prints the stack at each stop of any process. A process that has just exited has no thread.
define hook-stop
  if $_thread != 0
    sharedlibrary
    echo \n--- spv-reduce: stop ---\n
    info proc mappings
    backtrace 96
    printf "fault %lu %lu\n", $sp, $_siginfo._sifields._sigfault.si_addr
  end
end

# The error of continuing a command that has ended ends this too.
define follow
  while 1
    inferior 1
    continue -a
  end
end
