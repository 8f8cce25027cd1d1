module Orch
  # The Ruby resources of one run. Order, tags and refreshes are the runner's business.
  class Transaction
    MOST_ERRORS = 10

    def initialize(entries, containers, channel)
      @channel = channel
      @catalog = Catalog.new(entries, containers)
      @generation = Generation.new(@catalog, channel)
      @freshness = Freshness.new(@catalog)
      @entries = entries.select { |entry| entry['in_ruby'] }.to_h { |entry| [entry['step'], entry] }
      @resources = {}
      @has_reboots = entries.any? { |entry| entry['type'] == 'reboot' }
      @awaiting_values = @entries.select { |_, entry| deferred?(entry) }
    end

    def prepare
      errors = []
      edges = []
      each_entry(errors) { |step, entry| @resources[step] = make_before_its_turn(entry) }
      each_entry(errors) { |step, entry| edges.concat(check(step, entry)) if @resources[step] } if errors.empty?
      plan = errors.empty? ? plan_generated(errors) : {}
      passive = @entries.reject { |_, entry| Puppet::Type.type(entry['type'])&.method_defined?(:refresh) } if errors.empty?
      logs = Logs.take.select { |level, _| level == :warning }.uniq
      { errors: errors.first(MOST_ERRORS), edges: edges, not_refreshable: passive&.keys, logs: logs, **plan }
    end

    def disturb
      @freshness.forget
    end

    alias finish disturb

    def evaluate(request)
      resource = at_its_turn(request['step'])
      @catalog.before_listing = -> { complete_relatives(request['step']) }
      harness = Harness.new(@channel, resource) { |changed| @freshness.forget(except: changed.class) }
      events = Turn.new(request, @catalog, @freshness, @generation).take(resource, harness)
      failed = events.select { |event| event.status == 'failure' }.map(&:message).grep_v(/not tried\z/)
      return Logs.failure(failed).merge(change_failed: harness.change_failed?) if failed.any?

      { previewed: harness.previewed, is_fresh: events.any?(&:invalidate_refreshes) }
    ensure
      @catalog.before_listing = nil
    end

    def refresh(request)
      resource = @resources.fetch(request['step'])
      @freshness.forget(except: resource.class)
      Reboots.watch(resource)
      Writes.watch(resource)
      resource.refresh
      {}
    end

    def reboots
      Reboots.take(@has_reboots ? @catalog.made : [])
    end

    def audit(request)
      resource = at_its_turn(request['step'])
      names = request['attributes'] == ['all'] ? resource.class.validproperties : request['attributes'].map(&:to_sym)
      unknown = names.reject { |name| resource.class.validproperty?(name) }
      raise Puppet::Error, "#{resource.class.name} has no property '#{unknown.first}' to audit" if unknown.any?

      @freshness.prefetch(resource)
      names.each { |name| resource.newattr(name) }
      current = resource.retrieve_resource.to_hash
      values = names.to_h do |name|
        text = JSON.generate(Plain.of(current[name]))
        is_secret = resource.parameter(name).sensitive || Harness::SECRET_NAME.match?(name.to_s)
        [name, is_secret ? "{sha256}#{Digest::SHA256.hexdigest(text)}" : current[name]]
      end
      { values: values }
    end

    private

    def each_entry(errors)
      @entries.each do |step, entry|
        yield step, entry
      rescue StandardError, ScriptError => e
        errors << mistake(entry, e)
      end
    end

    def mistake(entry, error)
      ref = "#{entry['type'].capitalize}[#{entry['title']}]"
      [entry['place'], ref, Logs.describe(error).sub(" failed on #{ref}", '').sub(" of #{ref} failed", '')].compact.join(': ')
    end

    def plan_generated(errors)
      whole = @resources.reject { |step, resource| resource.nil? || @awaiting_values.key?(step) }
      @generation.plan(whole, ->(step) { @entries[step]['container'] }) { |step, error| errors << mistake(@entries[step], error) }
    end

    def deferred?(entry)
      Deferred.within?(entry['parameters'])
    end

    def make_before_its_turn(entry)
      @catalog.make(entry)
    rescue StandardError
      raise unless deferred?(entry) && Puppet::Type.type(entry['type'])

      @catalog.make_by_name(entry)
    end

    # Its automatic relationships, as edges between steps.
    def check(step, entry)
      resource = @resources[step]
      resource.finish
      resource.pre_run_check unless deferred?(entry)
      Relations.automatic(resource).filter_map do |wish|
        other = @catalog.entry_named(wish.type, wish.name)
        other && (wish.other_first ? [other['step'], step, wish.refreshes] : [step, other['step'], wish.refreshes])
      end
    rescue StandardError
      deferred?(entry) ? [] : raise
    end

    def at_its_turn(step)
      if deferred?(@entries.fetch(step))
        complete(step)
        @freshness.forget
      end
      @resources.fetch(step).tap { |resource| Suitability.require_provider(resource) }
    end

    # Make a resource anew, with its Deferred values.
    def complete(step)
      entry = @entries.fetch(step)
      @awaiting_values.delete(step)
      @catalog.discard(@resources.delete(step)) if @resources[step]
      @resources[step] = @catalog.make(entry, deferred: true).tap(&:finish)
    rescue StandardError, ScriptError
      # A purge must still find it, and a relative must not go on without it.
      @awaiting_values[step] = entry
      @resources[step] ||= @catalog.make_by_name(entry)
      raise
    end

    # A type that gathers others of its module, as a file does its fragments, needs them whole.
    def complete_relatives(own_step)
      owner = @entries[own_step]['module']
      steps = @awaiting_values.select { |_, entry| owner && entry['module'] == owner }.keys
      steps.each { |step| complete(step) if @awaiting_values.key?(step) }
    end
  end
end
