module Orch
  # Generated resources. Before the run they are generated once for their relationships alone. At
  # their parent's turn they are generated again, from the host as it is then, and applied.
  #
  # As in Puppet, what comes of `eval_generate` has no relationships of its own.
  class Generation
    def initialize(catalog, channel)
      @catalog = catalog
      @channel = channel
      @generated = {} # references, each with the step that generates it
      @told = Hash.new { |table, ref| table[ref] = [] } # references, each with what subscribes from another family
    end

    def self.purges?(resource)
      resource.class.name == :resources && resource.purge?
    end

    # The steps' further edges, and the generated resources that can be refreshed. Yields each mistake.
    def plan(resources, container_of, &mistake)
      heads = resources.select { |_, resource| worth_planning?(resource) }
      families = heads.empty? ? {} : leaving_no_trace(heads) { |grown| relate_all(grown, &mistake) }
      edges = families.flat_map { |step, family| family.links.map { |link| edge(step, family, link) } }
      { generated_edges: edges, receivers: receivers(families, container_of) }
    end

    # Grows a family, which leaves the catalog again when the block ends.
    def with_family(resource, step)
      family = Family.new(resource, step, @catalog)
      added = []
      family.grow { |parent| offspring(parent, :generate, added) }
      family.relate(@generated)
      yield family
    ensure
      discard(added)
    end

    # What a resource generates in one way, put into the catalog and into `added`.
    def offspring(parent, way, added)
      return [] unless parent.respond_to?(way)

      [parent.public_send(way)].flatten.compact.select do |child|
        # One that is declared has a turn of its own, or was left out by tags.
        next if child.type == :whit || @catalog.manages?(child, parent)

        @catalog.add_resource(child)
        added << child
        Relations.leave_unchecked(child)
        child.finish
        true
      end
    end

    def discard(children)
      children.each do |child|
        # Puppet would empty it, and a type may give the same object next time.
        child.define_singleton_method(:remove) { |*| nil }
        @catalog.discard(child)
      end
    end

    # Holds the links against the run so far, since a member may not have been there to plan for.
    # The result is the members to leave out. `receivers` are those that were planned for.
    def keep_order(step, family, receivers)
      return [] if family.links.empty?

      verdicts = @channel.ask(ordering: family.links.map { |link| edge(step, family, link) })['verdicts']
      judged = family.links.zip(verdicts)
      family.links.replace(judged.select { |_, verdict| verdict == 'kept' }.map(&:first))
      broken = judged.select { |link, verdict| verdict == 'broken' || (subscribes?(link) && !receivers.key?(link.member.ref)) }
      broken.map do |link, _|
        problem = "#{family.describe(link)}, but it did not when the run began"
        raise Puppet::Error, "#{problem}. Run again, or declare that relationship for #{family.head.ref}" unless link.member.deleting?

        Puppet.notice("#{problem}. It is left for the next run")
        link.member
      end
    end

    # The steps, and the generated resources, that a member's change refreshes.
    def relations_of(family, member)
      links = family.links.select { |link| link.member.equal?(member) && link.wish.refreshes && !link.wish.other_first }
      steps, generated = links.partition { |link| link.other_ref.nil? }
      { notifies: steps.map(&:step), refreshes: generated.map(&:other_ref) + family.subscribers(member).map(&:ref) + @told.fetch(member.ref, []) }
    end

    private

    # A purge lists the host, which takes long, and what it finds has only automatic relationships.
    def worth_planning?(resource)
      return resource.respond_to?(:generate) unless resource.class.name == :resources

      resource.purge? && Relations.any_automatic?(resource.resource_type)
    end

    def leaving_no_trace(heads)
      warnings = Logs.take
      freshness = Freshness.new(@catalog)
      heads.each_value { |head| head.resource_type if Generation.purges?(head) }
      Puppet::Type.eachtype { |type| freshness.watch(type) }
      added = []
      yield(heads.to_h { |step, head| [step, trial_family(head, step, added)] }.compact)
    ensure
      discard(added)
      freshness.forget
      Logs.take
      warnings.each { |level, message| Logs.add(level, message) }
    end

    # What it needs may come during the run. If not, its turn reports the failure.
    def trial_family(head, step, added)
      family = Family.new(head, step, @catalog)
      as_noop(head) { family.grow { |parent| offspring(parent, :generate, added) } }
      family
    rescue StandardError, ScriptError
      nil
    end

    # Some types change the host as they generate, unless this is a preview.
    def as_noop(resource)
      was_noop = Puppet[:noop]
      Puppet[:noop] = resource[:noop] = true
      yield
    ensure
      Puppet[:noop] = was_noop
      resource.delete(:noop)
      resource.noop = nil
    end

    def relate_all(families)
      families.each { |step, family| family.children.each { |child| @generated[child.ref] = step } }
      families.select do |step, family|
        family.relate(@generated)
        true
      rescue StandardError, ScriptError => e
        yield step, e if e.is_a?(Puppet::Error)
        false
      end
    end

    # What is purged takes the purge's own relationships, and an automatic one yields to those.
    def edge(step, family, link)
      first, then_ = link.wish.other_first ? [link.step, step] : [step, link.step]
      { first: first, then: then_, yields: link.wish.is_automatic && link.member.deleting? ? true : false, why: family.describe(link) }
    end

    def subscribes?(link)
      link.wish.refreshes && link.wish.other_first && link.member.respond_to?(:refresh) && !link.member.deleting?
    end

    def receivers(families, container_of)
      families.flat_map do |step, family|
        subscriptions = family.links.select { |link| subscribes?(link) }
        subscriptions.each { |link| @told[link.other_ref] << link.member.ref if link.other_ref }
        family.children.select { |child| child.respond_to?(:refresh) && !child.deleting? }.map do |child|
          sources = subscriptions.select { |link| link.member.equal?(child) && !link.other_ref }.map(&:step)
          # It is in its parent's class, and is refreshed with that.
          { ref: child.ref, step: step, sources: [*sources, *container_of.call(step)] }
        end
      end
    end
  end
end
