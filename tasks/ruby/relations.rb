module Orch
  # The relationships that a resource has in Ruby: by its type, and if it was generated, by its attributes.
  module Relations
    # For each kind: whether the other goes first, and whether a change refreshes.
    KINDS = { require: [true, false], subscribe: [true, true], before: [false, false], notify: [false, true] }.freeze
    Wish = Struct.new(:type, :name, :other_first, :refreshes, :is_automatic)

    module_function

    # A name may be the resource itself.
    def automatic(resource)
      KINDS.flat_map do |kind, meaning|
        wishes = []
        resource.class.public_send("eachauto#{kind}") do |type, block|
          names = resource.instance_eval(&block)
          (names.is_a?(Array) ? names.flatten : [names]).each { |name| wishes << Wish.new(type, name, *meaning, true) if name }
        end
        wishes
      end
    end

    def explicit(resource)
      KINDS.flat_map do |kind, meaning|
        Array(resource[kind]).map { |other| Wish.new(other.type, other.title, *meaning, false) }
      end
    end

    def any_automatic?(type)
      KINDS.each_key { |kind| type.public_send("eachauto#{kind}") { return true } }
      false
    end

    # Puppet would look for them in the helper's catalog, which has no classes. Family does it instead.
    def leave_unchecked(resource)
      KINDS.each_key { |kind| resource.parameter(kind)&.define_singleton_method(:validate_relationship) { nil } }
    end
  end
end
