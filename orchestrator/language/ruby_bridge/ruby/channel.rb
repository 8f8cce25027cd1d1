module Puppet
  class Error < RuntimeError; end
  class ParseError < Error; end
  class DevError < Error; end
  class ExecutionFailure < Error; end
end

module Orch
  # An exception of orch's on its way through Ruby; `number` lets orch raise the original again.
  module Relayed
    attr_accessor :number
  end

  # Such as `return()` in a lambda. A bare `rescue` must not stop it.
  class Unwinding < Exception; end

  module Channel
    OWN_FOLDER = "#{__dir__}/".freeze
    RELAYED = { 'fault' => Puppet::ParseError, 'BreakSignal' => StopIteration }.freeze

    # The channel moves to descriptors of its own, which neither `puts` nor a child process reaches.
    INPUT = STDIN.dup
    OUTPUT = STDOUT.dup
    STDIN.reopen(File::NULL)
    STDOUT.reopen(File::NULL, 'w')
    OUTPUT.sync = true

    # These questions leave every variable as it was.
    READING = %w[exists bound variable variables note_read].freeze
    @changes = 0

    class << self
      # Grows whenever orch may have changed a variable.
      attr_reader :changes

      def serve
        end_with_parent
        loop { handle(*receive) }
      end

      def ask(*question)
        transmit(Wire.encode(question))
        while true # `loop` would swallow StopIteration
          name, *rest = receive
          @changes += 1 unless name == 'return' && READING.include?(question.first)
          return Wire.decode(rest.first) if name == 'return'
          relay(*rest) if name == 'raise'
          handle(name, *rest)
        end
      end

      private

      # The end of the input goes unseen while a template loops for ever.
      def end_with_parent
        parent = Process.ppid
        Thread.new do
          sleep 1 while Process.ppid == parent
          exit!(1)
        end
      end

      def relay(kind, text, number)
        error = RELAYED.fetch(kind, Unwinding).new(text).extend(Relayed)
        error.number = number
        raise error
      end

      def handle(name, *arguments)
        @changes += 1
        transmit(['return', Wire.encode(Requests.public_send(name, *Wire.decode(arguments)))])
      rescue Exception => e # syntax errors, `exit` and endless recursion too
        transmit(['raise', describe(e), place(e), e.is_a?(Relayed) ? e.number : nil])
      end

      def describe(error)
        text = error.message.dup.force_encoding('UTF-8').scrub
        error.is_a?(Puppet::Error) || error.is_a?(Relayed) ? text : "#{text} (#{error.class})"
      end

      # The innermost line of the user's code, short of whatever called it through orch.
      def place(error)
        frames = (error.backtrace || [])[0...-caller.size] || []
        foreign = [OWN_FOLDER, '<internal:', RbConfig::CONFIG['rubylibprefix']]
        frames.find { |frame| !frame.start_with?(*foreign) }&.slice(/\A.*?:\d+/)
      end

      def transmit(message)
        OUTPUT.write("#{JSON.generate(message, allow_nan: true, max_nesting: false)}\n")
      end

      def receive
        line = INPUT.gets or exit!(0)
        JSON.parse(line, allow_nan: true, max_nesting: false)
      end
    end
  end
end
