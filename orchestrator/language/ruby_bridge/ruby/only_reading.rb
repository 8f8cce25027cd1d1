# In a plan's preview, code may read, and may write in a scratch folder. Whatever else it tries
# stops it, since nothing says what it would have gone on to do. This is for honest code: it is no
# defence against a module that sets out to get around it.

require 'socket'
require_relative 'landlock'

module Orch
  module OnlyReading
    # A bare `rescue` must not stop it.
    class Refused < Exception; end

    SCRATCH = File.realpath(ENV.fetch('TMPDIR'))
    # Like Hiera's backends, these are meant only to ask, and need a program or a login for that.
    ASKING = %r{/functions/(stdlib/)?(validate_cmd|vault_lookup/lookup)\.rb\z}.freeze
    WRITING = File::WRONLY | File::RDWR | File::CREAT | File::TRUNC
    ADVICE = 'A preview changes nothing, so it stops here. A plan can pass over the call where orch::noop() is true.'.freeze
    @depth = 0

    class << self
      # A refusal comes out of each request that it was within, whatever the code has rescued.
      def during(only_asks)
        @depth += 1
        outer = @only_asks
        @only_asks ||= only_asks
        yield
      ensure
        @only_asks = outer
        refusal = @refusal
        @refusal = nil if (@depth -= 1).zero?
        raise Puppet::Error, refusal.message, refusal.backtrace if refusal
      end

      def refuse(what)
        @refusal ||= Refused.new("it would #{what}. #{ADVICE}").tap { |error| error.set_backtrace(caller) }
        raise @refusal
      end

      def reach_out(what)
        refuse(what) unless @only_asks
      end

      # `entry` is for a call that acts on a link, and not on what it leads to.
      def change(path, verb, entry: false)
        return unless path.is_a?(String) || path.respond_to?(:to_path)

        path = File.path(path)
        return if ['/dev/null', '/dev/stdout', '/dev/stderr'].include?(path) && verb == 'write'

        real = entry ? File.join(File.realpath(File.dirname(path)), File.basename(path)) : File.realdirpath(path)
        refuse("#{verb} #{real}") unless "#{real}/".start_with?("#{SCRATCH}/")
      rescue Errno::ENOENT, Errno::ENOTDIR
        nil # The call itself fails in the same way.
      end

      def opening(path, *rest)
        options = rest.last.is_a?(Hash) ? rest.pop : {}
        modes = [rest.first, options[:mode], options[:flags]]
        change(path, 'write') if modes.any? { |mode| mode.is_a?(Integer) ? mode & WRITING != 0 : mode.to_s.match?(/\A[^:]*[wa+]/) }
      end

      # Of a command line only the first word is told: the others may be secret.
      def starting(*arguments)
        command = arguments.flatten.find { |each| !each.is_a?(Hash) }
        reach_out("run the program '#{command.to_s.split.find { |word| !word.include?('=') }}'")
      end

      def piped?(path)
        path.is_a?(String) && path.start_with?('|')
      end

      # HTTP is judged by its requests, and DNS only asks.
      def connecting
        is_judged = caller.any? { |frame| frame.match?(%r{/net/http\.rb:.*connect'|/resolv\.rb:}) }
        reach_out('open a connection that is not HTTP') unless is_judged
      end

      def before(owner, *names, &check)
        names.each do |name|
          is_private = owner.private_method_defined?(name)
          next unless is_private || owner.method_defined?(name)

          original = owner.instance_method(name)
          owner.send(:define_method, name) do |*arguments, &block|
            check.call(self, *arguments)
            original.bind(self).call(*arguments, &block)
          end
          owner.send(:ruby2_keywords, name) if owner.respond_to?(:ruby2_keywords, true)
          owner.send(:private, name) if is_private
        end
      end
    end

    Landlock.confine(SCRATCH)

    files, folders, streams = [File, Dir, IO].map(&:singleton_class)
    before(File, :initialize) { |_, *given| opening(*given) }
    before(File, :chmod, :chown) { |file| change(file.path, 'change') }
    before(IO, :reopen) { |_, *given| opening(*given) }
    before(streams, :sysopen) { |_, *given| opening(*given) }
    before(streams, :write, :binwrite) { |_, path| change(path, 'write') }
    before(streams, :copy_stream) { |_, _from, to| change(to, 'write') unless to.respond_to?(:to_io) }
    before(streams, :read, :binread, :readlines, :foreach) { |owner, path| starting(path[1..-1]) if owner == IO && piped?(path) }
    before(files, :truncate, :mkfifo) { |_, path| change(path, 'write') }
    before(files, :rename, :link) { |_, *paths| paths.each { |path| change(path, 'change', entry: true) } }
    before(files, :symlink) { |_, _to, path| change(path, 'make', entry: true) }
    before(files, :chmod, :lchmod) { |_, _mode, *paths| paths.each { |path| change(path, 'change') } }
    before(files, :chown, :lchown, :utime, :lutime) { |_, _one, _other, *paths| paths.each { |path| change(path, 'change') } }
    before(folders, :mkdir) { |_, path| change(path, 'make') unless File.exist?(path) }
    [files, folders].each do |owner|
      before(owner, :delete, :unlink, :rmdir) do |_, *paths|
        paths.each { |path| change(path, 'delete', entry: true) if File.exist?(path) || File.symlink?(path) }
      end
    end

    [Kernel, Kernel.singleton_class].each do |owner|
      before(owner, :open) { |_, path, *rest| piped?(path) ? starting(path[1..-1]) : opening(path, *rest) }
      before(owner, :system, :spawn, :exec, :`) { |_, *given| starting(*given) }
      before(owner, :fork) { reach_out('start a process') }
    end
    before(streams, :popen) { |_, *given| starting(*given) }
    before(Process.singleton_class, :spawn, :exec) { |_, *given| starting(*given) }
    before(Process.singleton_class, :fork, :daemon) { reach_out('start a process') }
    before(Process.singleton_class, :kill) { |_, signal| reach_out('signal a process') unless signal == 0 }

    [TCPSocket, UNIXSocket].each { |owner| before(owner, :initialize) { connecting } }
    before(Socket, :connect, :connect_nonblock) { connecting }

    # Loading net/http takes time, so it gets its check when code first loads it.
    module JudgedRequests
      def request(message, *)
        unless %w[GET HEAD OPTIONS].include?(message.method)
          OnlyReading.reach_out("send a #{message.method} request to #{address}")
        end
        super
      end
    end
    if defined?(Net::HTTP)
      Net::HTTP.prepend(JudgedRequests)
    else
      watch = TracePoint.new(:class) do |point|
        next unless Module.instance_method(:name).bind(point.self).call == 'Net::HTTP'

        point.self.prepend(JudgedRequests)
        watch.disable
      end
      watch.enable
    end

    module WatchedRequests
      def call(path, _dispatch, _scope, arguments, _block)
        OnlyReading.during(ASKING.match?(path) || arguments.any?(LookupContext)) { super }
      end

      %i[load render].each do |name|
        define_method(name) { |*arguments| OnlyReading.during(false) { super(*arguments) } }
      end
    end
    Requests.singleton_class.prepend(WatchedRequests)
    Vardir.stand_in = File.join(SCRATCH, 'vardir')
  end
end
