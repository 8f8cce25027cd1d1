# What `self` is in a template. It is outside Orch so that templates do not see Orch's constants.
class OrchTemplate
  include Orch::Logging

  def initialize(scope, file, variables)
    @__scope__ = scope
    @__file__ = file
    variables.each do |name, value|
      name = name.gsub(/\W/, '_')
      instance_variable_set("@#{name}", value) unless name.match?(/\A\d/)
    end
  end

  def scope
    @__scope__
  end

  def file
    @__file__
  end

  def has_variable?(name)
    scope.include?(name.to_s)
  end

  # A fact may be named by a string, where orch cannot see it in the template's text.
  %i[instance_variable_get instance_variable_defined?].each do |method|
    define_method(method) do |name|
      scope.exist?(name.to_s.delete_prefix('@'))
      super(name)
    end
  end

  def classes
    scope.catalog.classes
  end

  def tags
    raise "'tags' is gone from Puppet's templates; use 'all_tags'"
  end

  def all_tags
    scope.catalog.tags
  end

  # Ruby would otherwise list every variable, secrets included, in the message of a NameError.
  def inspect
    'the template'
  end

  # Has no local variables for a template to see.
  def self.empty_binding
    class_eval('binding', __FILE__, __LINE__)
  end
end

module Orch
  module Templates
    Template = Struct.new(:code, :path, :repeats, :body)

    @templates = {}

    class << self
      # Gives whether the template is repeatable, which `repeats` says if orch knows.
      def define(number, source, path, repeats)
        code = ERB.new(source, trim_mode: '-').src.sub(/\A(#.*\n)+/, '')
        code.force_encoding('UTF-8') # ERB gives bytes, and named their encoding in the comment.
        @templates[number] = Template.new("lambda do #{code}\nend", path)
        @templates[number].repeats = repeats.nil? ? Repeatable.template?(@templates[number].code) : repeats
      end

      # The line and the cause, or nil.
      def syntax_error(source)
        code = ERB.new(source, trim_mode: '-').src.sub(/\A(#.*\n)+/, '').force_encoding('UTF-8')
        RubyVM::InstructionSequence.compile("lambda do #{code}\nend", 'erb', 'erb', 1)
        nil
      rescue SyntaxError => e
        line, cause = e.message.scrub.match(/erb:(\d+): (.*)/)&.captures
        [[line.to_i, 1].max, cause || 'syntax error']
      end

      # Gives the text, the variables that the template changed in place, and whether it is
      # repeatable and left no trace for a later template to find.
      def render(number, scope, variables)
        template = @templates.fetch(number)
        template.body ||= compile(template)
        before = variables.to_h.transform_values(&:hash)
        parts = template.repeats && parts_of(variables.map(&:last))
        text = OrchTemplate.new(scope, template.path, variables).instance_exec(&template.body) || ''
        changed = variables.reject { |name, value| value.hash == before[name] }
        [text, changed, parts && changed.empty? && no_trace?(parts, parts_of(variables.map(&:last)))]
      end

      private

      # A hash's `hash` shows neither its order, nor what is frozen, nor which parts are one object.
      def parts_of(values, found = [])
        values.each do |value|
          found << value << value.frozen?
          if value.is_a?(Hash) then parts_of(value.flatten, found)
          elsif value.is_a?(Array) then parts_of(value, found)
          end
        end
        found
      end

      def no_trace?(before, after)
        index = -1
        OrchTemplate.constants(false).empty? && before.all? { |part| part.equal?(after[index += 1]) }
      end

      def compile(template)
        OrchTemplate.empty_binding.eval(template.code, template.path || 'inline_template', 1)
      end
    end
  end
end
