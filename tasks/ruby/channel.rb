module Orch
  # Lines of JSON, to and from the runner.
  class Channel
    LOOK_EVERY_SECONDS = 1
    BYTE_ORDER_MARK = "\uFEFF".freeze

    # `way` is the descriptor of a socket, or `stdio` where a process cannot be handed one.
    def initialize(way)
      @input, @output = way == 'stdio' ? take_standard_streams : [IO.for_fd(Integer(way), 'r+b')] * 2
      [@input, @output].each { |stream| stream.close_on_exec = true }
      @output.sync = true
      @pid = Process.pid
      end_with_the_runner(Process.ppid) unless way == 'stdio'
    end

    # nil once the runner has hung up. .NET Framework may begin the stream with a mark.
    def receive
      line = @input.gets
      line && JSON.parse(line.force_encoding('UTF-8').delete_prefix(BYTE_ORDER_MARK), max_nesting: false)
    end

    def send(message)
      exit!(1) unless Process.pid == @pid # A provider's fork has run on into the helper's own code.
      @output.write(JSON.generate(Plain.of(message), max_nesting: false), "\n")
    end

    # A question in the middle of a request.
    def ask(message)
      send(message)
      receive || exit!(1)
    end

    private

    # From here on, providers and their programs read nothing and print to stderr.
    def take_standard_streams
      streams = [$stdin.dup.binmode, $stdout.dup.binmode]
      $stdin.reopen(File::NULL)
      $stdout.reopen($stderr)
      streams
    end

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
