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
    # Gives, for a generated resource, what the runner must know of it with each change.
    attr_writer :relations_of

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
      @is_stopped = @channel.ask(change: change, logs: Logs.take, **Writes.take)['op'] != 'go'
      raise Stopped, 'not tried' if @is_stopped

      @is_changing = true
      @on_change.call(resource)
      Writes.watch(resource)
    end

    # Refreshes a generated resource. The result is an event, as for a property.
    def refresh(resource, is_preview)
      change = { attribute: :refresh, note: 'triggered', **origin(resource) }
      if is_preview
        @previewed << change
      else
        confirm(change, resource)
        resource.refresh
        @is_changing = false
      end
      resource.event(name: :restarted, status: is_preview ? 'noop' : 'success')
    rescue StandardError => e
      @is_stopped = true
      resource.event(name: :restarted, status: 'failure', message: "refreshing #{resource.ref} failed: #{e.message}")
    end

    private

    # Puppet's word of a failed change has both values, and a failed command has its arguments.
    def keep_secret(property)
      property.sensitive = true
      # Short words and paths are settings such as `password_file`, and would blot out too much.
      Logs.keep_secret([property.should].flatten.grep(String).grep(%r{\A[^/].{5}}m))
    end

    def noop(event, property, current, audit_message)
      @previewed << describe(property, current).merge(file: Writes.foreseen(property))
      super
    end

    def sync(event, property, current, audit_message)
      confirm(describe(property, current), property.resource)
      super
    rescue StandardError
      @is_stopped = true
      raise
    end

    def origin(resource)
      { **(resource.equal?(@owner) ? {} : { resource: resource.ref }), **@relations_of.call(resource) }
    end

    def describe(property, current)
      change = { attribute: property.name, **origin(property.resource) }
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
