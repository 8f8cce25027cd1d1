module Orch
  # Lets modules' facts read an installed agent's settings. Puppet's own code goes on seeing the
  # helper's, so it learns of no server and writes in none of the agent's folders.
  module AgentSettings
    # Facts keep records there.
    HELPERS_OWN = %i[vardir statedir libdir].freeze
    PUPPETS_CODE = Puppet.method(:version).source_location.first.delete_suffix('/version.rb')
    VARIABLE = /\$(\w+)|\$\{(\w+)\}/.freeze

    class << self
      # `written` has the text of each setting in puppet.conf, and the agent's usual folders.
      def showing(written)
        @written = written
        yield
      ensure
        @written = nil
      end

      def shows?(name)
        return false if !@written || HELPERS_OWN.include?(name.to_sym) || !Puppet.settings.setting(name.to_sym)

        reader = caller_locations(2, 1).first.path
        !reader.start_with?("#{PUPPETS_CODE}/", "#{PUPPETS_CODE}.rb", __FILE__)
      end

      def value(name)
        setting = Puppet.settings.setting(name.to_sym)
        text = @written.fetch(name.to_s) do
          return Puppet[name.to_sym] unless setting&.default.is_a?(String) && setting.default.match?(VARIABLE)

          setting.default
        end
        text = text.gsub(VARIABLE) { value(Regexp.last_match(1) || Regexp.last_match(2)) }
        setting ? setting.munge(typed(text)) : text
      end

      private

      def typed(text)
        return text.casecmp?('true') if text.match?(/\A(true|false)\z/i)

        text.match?(/\A\d+\z/) ? text.to_i : text
      end
    end

    module Indexing
      def [](name)
        AgentSettings.shows?(name) ? AgentSettings.value(name) : super
      end
    end

    module Asking
      def value(name, *)
        AgentSettings.shows?(name) ? AgentSettings.value(name) : super
      end
    end

    Puppet.singleton_class.prepend(Indexing)
    Puppet::Settings.prepend(Indexing, Asking)
  end
end
