module Orch
  # The Ruby resources of one run. Order, tags and refreshes are the runner's business.
  class Transaction
    MOST_ERRORS = 10
    # For each kind of automatic relationship: whether the other goes first, and whether it refreshes.
    RELATIONSHIPS = { require: [true, false], subscribe: [true, true], before: [false, false], notify: [false, true] }.freeze

    def initialize(entries, channel)
      @channel = channel
      @catalog = Catalog.new(entries)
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
      passive = @entries.reject { |_, entry| Puppet::Type.type(entry['type'])&.method_defined?(:refresh) } if errors.empty?
      logs = Logs.take.select { |level, _| level == :warning }.uniq
      { errors: errors.first(MOST_ERRORS), edges: edges, not_refreshable: passive&.keys, logs: logs }
    end

    def disturb
      @freshness.forget
    end

    alias finish disturb

    def evaluate(request)
      resource = at_its_turn(request['step'])
      @catalog.before_listing = -> { complete_relatives(request['step']) }
      harness = Harness.new(@channel, resource) { |changed| @freshness.forget(except: changed.class) }
      events = converge(resource, harness, request['noop'])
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
        ref = "#{entry['type'].capitalize}[#{entry['title']}]"
        errors << [entry['place'], ref, Logs.describe(e).sub(" failed on #{ref}", '').sub(" of #{ref} failed", '')].compact.join(': ')
      end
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
      RELATIONSHIPS.flat_map do |kind, (other_first, refreshes)|
        related(resource, kind).map { |other| other_first ? [other['step'], step, refreshes] : [step, other['step'], refreshes] }
      end
    rescue StandardError
      deferred?(entry) ? [] : raise
    end

    def related(resource, kind)
      found = []
      resource.class.public_send("eachauto#{kind}") do |type, block|
        names = resource.instance_eval(&block)
        found.concat((names.is_a?(Array) ? names.flatten : [names]).filter_map { |name| name && @catalog.entry_named(type, name) })
      end
      found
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

    # A resource and those that it generates, up to the first that fails.
    def converge(resource, harness, noop)
      children = []
      # Puppet lists before it prefetches, so the files that only declared resources name are not purged.
      @freshness.forget if purges?(resource)
      mark_noop(resource, noop)
      Suitability.require_provider(resource)
      @freshness.prefetch(resource)
      generate(resource, children)
      order = resource.depthfirst? ? [*children, resource] : [resource, *children]
      order.each_with_object([]) do |each, events|
        events.concat(each.equal?(resource) ? apply(each, harness) : converge(each, harness, noop || each.noop?))
        mark_noop(resource, noop)
        break events if events.any? { |event| event.status == 'failure' }
      end
    ensure
      # If the resource must wait, it generates them again at its next turn.
      children.each { |child| @catalog.discard(child) }
      @freshness.done_with(children)
    end

    # Types that change the host outside Puppet's harness look at one or the other of these.
    def mark_noop(resource, noop)
      Puppet[:noop] = noop unless Puppet[:noop] == noop
      resource[:noop] = true if noop
      resource.noop = noop
    end

    def apply(resource, harness)
      @freshness.prefetch(resource)
      Reboots.watch(resource)
      events = harness.evaluate(resource).events
      if resource.self_refresh? && !resource.deleting? && events.any? && events.all? { |event| event.status == 'success' } && events.none?(&:invalidate_refreshes)
        resource.refresh
      end
      events
    end

    def purges?(resource)
      resource.class.name == :resources && resource.purge?
    end

    def generate(resource, children)
      if purges?(resource)
        Suitability.require_any(resource.resource_type)
        @freshness.watch(resource.resource_type)
      end
      ways = %i[generate eval_generate].select { |name| resource.respond_to?(name) }
      bind_providers if ways.any?
      ways.each do |name|
        [resource.public_send(name)].flatten.compact.each do |child|
          # One that is declared has a turn of its own, or was left out by tags.
          next if child.type == :whit || @catalog.manages?(child, resource)

          @catalog.add_resource(child)
          children << child
          child.finish
        end
      end
      @freshness.generated(children)
    end

    # A type may ask the providers of resources whose turn is yet to come, and whose command has only now arrived.
    def bind_providers
      unbound = @catalog.made.select { |each| each.provider.nil? && each.class.paramclass(:provider) }
      unbound.group_by(&:class).each do |type, members|
        default = type.defaultprovider
        members.each { |each| each.provider = default.name } if default
      end
    end
  end
end
