module Orch
  # Lines of JSON, to and from the runner.
  class Channel
    LOOK_EVERY_SECONDS = 1

    def initialize(descriptor)
      @socket = IO.for_fd(descriptor, 'r+b')
      @socket.close_on_exec = true
      @socket.sync = true
      @pid = Process.pid
      end_with_the_runner(Process.ppid)
    end

    # nil once the runner has hung up.
    def receive
      line = @socket.gets
      line && JSON.parse(line.force_encoding('UTF-8'), max_nesting: false)
    end

    def send(message)
      exit!(1) unless Process.pid == @pid # A provider's fork has run on into the helper's own code.
      @socket.write(JSON.generate(Plain.of(message), max_nesting: false), "\n")
    end

    private

    # A runner that is killed outright cannot end the helper, which would work on without the lock.
    def end_with_the_runner(runner)
      Thread.new do
        sleep LOOK_EVERY_SECONDS while Process.ppid == runner
        Dir.glob('/proc/self/task/*/children').flat_map { |file| File.read(file).split }.each do |pid|
          Process.kill(:TERM, -Process.getpgid(Integer(pid))) if Process.getpgid(Integer(pid)) != Process.getpgrp
        rescue SystemCallError
          next
        end
      ensure
        Process.kill(:KILL, 0) unless Process.ppid == runner
      end
    end
  end
end
