module Orch
  # A declared resource and all that come of its `generate`. They share one step, and so one turn.
  #
  # Relationships among them give their order in that turn. One with anything else becomes an edge of the step.
  class Family
    # Between a member and something outside: a step, or with `other_ref` what that step generates.
    Link = Struct.new(:member, :step, :other_ref, :wish)

    attr_reader :head, :members, :links

    def initialize(head, step, catalog)
      @head = head
      @step = step
      @catalog = catalog
      @members = []
      @descent = []
      @links = []
      # Each member has those that follow it, and whether it refreshes them.
      @followers = Hash.new { |table, member| table[member] = {}.compare_by_identity }.compare_by_identity
    end

    # The block gives what one resource generates.
    def grow(parent = head, &generate)
      @members << parent unless parent.depthfirst?
      generate.call(parent).each do |child|
        @descent << (parent.depthfirst? ? [child, parent] : [parent, child])
        grow(child, &generate)
      end
      @members << parent if parent.depthfirst?
    end

    def children
      members.reject { |member| member.equal?(head) }
    end

    # `generated` has, by reference, the step of all that is known to be generated in this run.
    def relate(generated)
      children.each { |child| Relations.explicit(child).each { |wish| grant(child, wish, generated) } }
      @descent.each { |first, then_| follow(first, then_, false) unless related?(first, then_) }
      children.each { |child| Relations.automatic(child).each { |wish| grant(child, wish, generated) } }
      @members = sorted
    end

    def followers(member)
      @followers[member].keys
    end

    # The members that a change of this one refreshes.
    def subscribers(member)
      @followers[member].select { |other, refreshes| refreshes && other.respond_to?(:refresh) }.keys
    end

    def describe(link)
      other = link.wish.name.is_a?(Puppet::Type) ? link.wish.name.ref : "#{link.wish.type.to_s.capitalize}[#{link.wish.name}]"
      "#{head.ref} generates #{link.member.ref}, which must come #{link.wish.other_first ? 'after' : 'before'} #{other}"
    end

    private

    def grant(child, wish, generated)
      if (other = member_named(wish))
        first, then_ = wish.other_first ? [other, child] : [child, other]
        follow(first, then_, wish.refreshes) unless wish.is_automatic && (first.equal?(then_) || related?(first, then_))
      elsif (step = @catalog.step_named(wish.type, wish.name, at_its_end: wish.other_first))
        link(child, step, nil, wish)
      elsif generated.key?(ref = "#{wish.type.to_s.capitalize}[#{wish.name}]")
        link(child, generated[ref], ref, wish)
      elsif !wish.is_automatic
        raise Puppet::Error, "it generates #{child.ref}, which is related to #{ref}, and that is not in the catalog"
      end
    end

    def link(child, step, other_ref, wish)
      earlier = (@linked ||= Set.new).add?([child.ref, step, other_ref]).nil?
      @links << Link.new(child, step, other_ref, wish) unless step == @step || (earlier && wish.is_automatic)
    end

    def member_named(wish)
      @is_member ||= Set.new.compare_by_identity.merge(members)
      @types ||= members.map { |member| member.type.to_s }.uniq
      # Asking for any other type would have all its resources made.
      return unless wish.name.is_a?(Puppet::Type) || @types.include?(wish.type.to_s.downcase)

      found = wish.name.is_a?(Puppet::Type) ? wish.name : @catalog.resource(wish.type.to_s, wish.name.to_s)
      found if @is_member.include?(found)
    end

    def follow(first, then_, refreshes)
      @followers[first][then_] ||= refreshes
    end

    def related?(one, other)
      @followers[one].key?(other) || @followers[other].key?(one)
    end

    # As in Puppet, of those that are ready the earliest goes first.
    def sorted
      rank = {}.compare_by_identity
      members.each_with_index { |member, at| rank[member] = at }
      unmet = Array.new(members.size, 0)
      members.each { |member| followers(member).each { |other| unmet[rank[other]] += 1 } }
      ready = unmet.each_index.select { |at| unmet[at].zero? }
      order = []
      while (at = ready.shift)
        order << members[at]
        freed = followers(members[at]).map(&rank).select { |other| (unmet[other] -= 1).zero? }
        ready.concat(freed).sort! if freed.any?
      end
      stuck = members.select { |member| unmet[rank[member]].positive? }
      raise Puppet::Error, "there is a dependency cycle in what it generates: #{stuck.first(10).map(&:ref).join(', ')}" if stuck.any?

      order
    end
  end
end
