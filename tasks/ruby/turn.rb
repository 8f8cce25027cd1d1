module Orch
  # One step's turn: a resource and those that it generates, up to the first that fails.
  class Turn
    def initialize(request, catalog, freshness, generation)
      @step = request['step']
      @noop = request['noop']
      # Generated resources that can be refreshed, each with nil, 'real' or 'preview'.
      @refreshes = request['refreshes'] || {}
      @catalog = catalog
      @freshness = freshness
      @generation = generation
    end

    # The result is Puppet's events.
    def take(resource, harness)
      @harness = harness
      # Puppet lists before it prefetches, so the files that only declared resources name are not purged.
      @freshness.forget if Generation.purges?(resource)
      make_ready(resource, @noop)
      prepare_to_generate(resource)
      @generation.with_family(resource, @step) do |family|
        harness.relations_of = ->(member) { @generation.relations_of(family, member) }
        left_out = @generation.keep_order(@step, family, @refreshes).map(&:ref).to_set
        members = family.members.reject { |member| left_out.include?(member.ref) }
        as_generated(family.children) { until_failure(members) { |member| converge_member(family, member) } }
      end
    end

    private

    def converge_member(family, member)
      is_head = member.equal?(family.head)
      noop = @noop || (!is_head && noop?(member))
      events = converge(member, noop)
      due = @refreshes[member.ref] unless is_head
      if due && events.none? { |event| event.status == 'failure' || event.invalidate_refreshes }
        events += [@harness.refresh(member, noop || due == 'preview')]
        Writes.stop
      end
      family.subscribers(member).each do |other|
        @refreshes[other.ref] ||= 'preview' if events.any?
        @refreshes[other.ref] = 'real' if events.any? { |event| event.status == 'success' }
      end
      events
    end

    def converge(resource, noop)
      children = []
      make_ready(resource, noop)
      @generation.offspring(resource, :eval_generate, children)
      order = resource.depthfirst? ? [*children, resource] : [resource, *children]
      as_generated(children) do
        until_failure(order) { |each| each.equal?(resource) ? apply(each, noop) : converge(each, noop || noop?(each)) }
      end
    ensure
      # If the resource must wait, it generates them again at its next turn.
      @generation.discard(children)
    end

    def until_failure(resources)
      resources.each_with_object([]) do |resource, events|
        own = yield resource
        events.concat(own)
        break events if own.any? { |event| event.status == 'failure' }
      end
    end

    def as_generated(children)
      @freshness.generated(children)
      yield
    ensure
      @freshness.done_with(children)
    end

    def make_ready(resource, noop)
      mark_noop(resource, noop)
      Suitability.require_provider(resource)
      @freshness.prefetch(resource)
    end

    # Without an attribute of its own, it would go by the resource that came before it.
    def noop?(child)
      Puppet[:noop] = @noop unless Puppet[:noop] == @noop
      child.noop?
    end

    # Types that change the host outside Puppet's harness look at one or the other of these.
    def mark_noop(resource, noop)
      Puppet[:noop] = noop unless Puppet[:noop] == noop
      resource[:noop] = true if noop
      resource.noop = noop
    end

    def apply(resource, noop)
      mark_noop(resource, noop)
      @freshness.prefetch(resource)
      Reboots.watch(resource)
      events = @harness.evaluate(resource).events
      if resource.self_refresh? && !resource.deleting? && events.any? && events.all? { |event| event.status == 'success' } && events.none?(&:invalidate_refreshes)
        resource.refresh
      end
      events
    ensure
      Writes.stop
    end

    def prepare_to_generate(resource)
      if Generation.purges?(resource)
        Suitability.require_any(resource.resource_type)
        @freshness.watch(resource.resource_type)
      end
      bind_providers if resource.respond_to?(:generate) || resource.respond_to?(:eval_generate)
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
