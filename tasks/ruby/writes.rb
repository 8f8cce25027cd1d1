require 'set'
require 'tmpdir'

module Orch
  # Telling the runner of each file that a provider is about to write, so that it can keep the old
  # content. write_hooks.rb says how that is noticed.
  module Writes
    NO_FILES = %w[/dev/ /proc/ /sys/].freeze
    LARGEST_DIFFED = 1 << 20

    @pid = Process.pid
    @turn = Mutex.new
    @temporary = Set.new
    @told = {} # paths, each with whether it is known to hold a secret
    @secrets = []

    class << self
      attr_writer :channel

      # The texts of a catalog's secret attributes. Any type may put another's into a file.
      def learn_secrets(entries)
        values = entries.flat_map { |entry| entry['parameters'].values_at(*entry.fetch('secret', [])) }
        @secrets = texts_in(values).reject(&:empty?).map(&:b).uniq
      end

      # From now on, what is written is part of a change of this resource.
      def watch(resource)
        @resource = resource
      end

      def stop
        @resource = nil
      end

      def watching?
        !@resource.nil? && Process.pid == @pid && !@turn.owned?
      end

      def note_temporary(path)
        @temporary << File.expand_path(path)
      end

      # `how` is :through for a write that follows a symlink, :over for one that replaces it, or :away.
      def before(path, how)
        path = File.expand_path(path)
        return if how == :away ? @temporary.delete?(path) : @temporary.include?(path)
        return if !watching? || @told.key?(path) || no_concern?(path, how)

        @turn.synchronize { tell(path, how) }
      end

      # For the message that ends a change: those of its files whose diff must not be shown.
      def take
        secret = @told.select { |path, is_secret| is_secret || holds_secret?(path) }.keys
        @told = {}
        { secret_files: secret }
      end

      # For a preview: what Puppet's own file type would write. Of any other type that is unknown.
      def foreseen(property)
        resource = property.resource
        return unless resource.type == :file && %i[content ensure].include?(property.name) && !resource.deleting?

        text = resource.parameter(:content)&.actual_content
        return unless text.is_a?(String) && text.bytesize <= LARGEST_DIFFED

        path = resource[:path]
        { path: path, content: [text].pack('m0'), is_secret: secret?(resource) || secret_in?(text) || holds_secret?(path) }
      end

      private

      def tell(path, how)
        backup = @resource.original_parameters[:backup].to_s != 'false'
        answer = @channel.ask(writing: { path: path, follow: how == :through, backup: backup })
        raise Puppet::Error, answer['refusal'] unless answer['refusal'].to_s.empty?

        @told[path] = secret?(@resource) || holds_secret?(path)
      end

      def no_concern?(path, how)
        own = [Puppet[:vardir], File.dirname(Puppet[:confdir]), *(Dir.tmpdir if how == :away)]
        own << OrchCompiled::FOLDER if OrchCompiled::FOLDER
        path.start_with?(*NO_FILES, *own.map { |folder| "#{folder}/" })
      end

      def secret?(resource)
        given = resource.original_parameters
        given[:show_diff].to_s == 'false' || resource.parameters.each_value.any?(&:sensitive) ||
          given.any? { |name, value| Harness::SECRET_NAME.match?(name.to_s) && value && value.to_s != 'false' }
      end

      def holds_secret?(path)
        (@secrets.any? || Logs.secrets.any?) && File.file?(path) && secret_in?(File.binread(path, LARGEST_DIFFED).to_s)
      rescue SystemCallError
        false
      end

      def secret_in?(text)
        bytes = text.b
        (@secrets + Logs.secrets.map(&:b)).any? { |secret| bytes.include?(secret) }
      end

      def texts_in(value)
        case value
        when Hash then texts_in(value.reject { |key, _| key == '__ptype' }.values)
        when Array then value.flat_map { |item| texts_in(item) }
        when String, Numeric then [value.to_s]
        else []
        end
      end
    end
  end
end
