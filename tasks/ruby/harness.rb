module Orch
  # Puppet's own harness, which stops before each change until the runner says whether to make it.
  class Harness < Puppet::Transaction::ResourceHarness
    class Stopped < StandardError; end

    REDACTED = '[redacted]'.freeze
    # Many types mark no password as sensitive, and the old one is in no catalog to be recognised by.
    SECRET_NAME = /pass(word|wd|phrase)|secret|token|private_key/.freeze
    LONGEST_VALUE = 2000

    # The runner reports changes, so Puppet need not log them.
    Puppet::Transaction::Event.define_method(:send_log) { nil }

    attr_reader :previewed

    def initialize(channel, owner, &on_change)
      super(Struct.new(:persistence).new(Puppet::Transaction::Persistence.new))
      @channel = channel
      @owner = owner
      @on_change = on_change
      @previewed = []
    end

    # Whether something went wrong while a change was being made, and not in reading.
    def change_failed?
      @is_changing || false
    end

    def evaluate(resource)
      resource.properties.each { |property| keep_secret(property) if SECRET_NAME.match?(property.name.to_s) }
      super.tap { |status| @is_changing = false unless status.failed? }
    end

    def confirm(change, resource)
      raise Stopped, 'not tried' if @is_stopped

      @is_changing = false
      @channel.send(change: change, logs: Logs.take)
      @is_stopped = (@channel.receive || exit!(1))['op'] != 'go'
      raise Stopped, 'not tried' if @is_stopped

      @is_changing = true
      @on_change.call(resource)
    end

    private

    # Puppet's word of a failed change has both values, and a failed command has its arguments.
    def keep_secret(property)
      property.sensitive = true
      # Short words and paths are settings such as `password_file`, and would blot out too much.
      Logs.keep_secret([property.should].flatten.grep(String).grep(%r{\A[^/].{5}}m))
    end

    def noop(event, property, current, audit_message)
      @previewed << describe(property, current)
      super
    end

    def sync(event, property, current, audit_message)
      confirm(describe(property, current), property.resource)
      super
    rescue StandardError
      @is_stopped = true
      raise
    end

    def describe(property, current)
      change = { attribute: property.name }
      change[:resource] = property.resource.ref unless property.resource.equal?(@owner)
      if property.sensitive
        change.merge(before: REDACTED, after: REDACTED)
      else
        change.merge(before: shown(property, :is_to_s, current), after: shown(property, :should_to_s, property.should))
      end
    end

    # A type that words its values itself may do so to hide them.
    def shown(property, wording, value)
      is_worded = property.method(wording).owner != Puppet::Property && !property.class.ancestors.map(&:name).include?('Puppet::ResourceApi::Property')
      plain = Plain.of(is_worded ? property.public_send(wording, value).to_s.sub(/\A'(.*)'\z/m, '\1') : value)
      text = plain.is_a?(String) ? plain : JSON.generate(plain)
      hidden = Logs.hidden(text)
      hidden == text && text.size <= LONGEST_VALUE ? plain : "#{hidden[0, LONGEST_VALUE]}#{'...' if hidden.size > LONGEST_VALUE}"
    end
  end
end
