module Orch
  # What Puppet logs, kept for the next reply.
  module Logs
    MOST_ENTRIES = 200
    LONGEST = 16_384
    ERROR_LEVELS = %i[err alert emerg crit].freeze
    # The Resource API narrates each change, which the report already shows.
    NARRATION = /\A(?:\w+(?:\[.*?\])?: )?(?:Creating|Updating|Deleting)\b|Finished in [\d.]+ seconds/.freeze
    # A missing program or library may yet come in this run.
    MISSING = Regexp.union(/Command \S+ is missing/, 'Could not find command', 'command not found', /: not found$/,
                           'Could not execute posix command: No such file').freeze

    @entries = []
    @secrets = []

    class << self
      attr_reader :secrets

      def keep_secret(value)
        value = value.unwrap while value.respond_to?(:unwrap)
        return (value.is_a?(Hash) ? value.values : value).each { |item| keep_secret(item) } if value.is_a?(Hash) || value.is_a?(Array)

        text = Plain.text(value)
        # The longest first, or a part of one would be left beside a shorter one within it.
        @secrets = (@secrets | [text]).sort_by { |each| -each.size } unless text.empty?
      end

      def add(level, message)
        return if @entries.size >= MOST_ENTRIES && !ERROR_LEVELS.include?(level)

        entry = [level == :notice && NARRATION.match?(Plain.text(message)) ? :info : level, hidden(message)[0, LONGEST]]
        @entries << entry unless entry == @entries.last
      end

      def take
        @entries.slice!(0..)
      end

      def drop(pattern)
        @entries.reject! { |_, message| pattern.match?(message) }
      end

      def take_errors
        errors, @entries = @entries.partition { |level, _| ERROR_LEVELS.include?(level) }
        errors.map(&:last)
      end

      # A text without the secrets that the controller does not know as such, like those from Deferred calls.
      def hidden(text)
        @secrets.reduce(Plain.text(text)) { |rest, secret| rest.gsub(secret, '[redacted]') }
      end

      def describe(error)
        return hidden(error.message.strip) if error.is_a?(Puppet::Error) || [RuntimeError, ArgumentError].include?(error.class)

        place = error.backtrace&.first.to_s[%r{(?:.*/lib/)?(.*?:\d+)}, 1]
        hidden("#{error.message.lines.first.to_s.strip[0, 300]} (#{error.class} at #{place})")
      end

      # The block's reply with the logs, or else its error as a reply.
      def guarded
        yield.merge(logs: take)
      rescue StandardError, ScriptError, SystemStackError => e
        failure([describe(e)], missing: e.is_a?(Suitability::Missing)).merge(logs: take)
      end

      # Puppet says one error in several ways. Those that another repeats are left out.
      def failure(messages, missing: false)
        said = (take_errors + messages.map { |each| hidden(each) }).map(&:strip).uniq
        said -= ['Execution encountered an error'] if said.size > 1
        error = said.reject { |one| said.any? { |other| other != one && one.end_with?(other) } }.join("\n")
        { error: error, is_missing: missing || MISSING.match?(error) }
      end
    end
  end
end

Puppet::Util::Log.newdesttype(:orch) do
  def handle(entry)
    Orch::Logs.add(entry.level, entry.message)
  end
end
