# frozen_string_literal: true

require "fiddle"

module OrchShims
  # The functions of one C library.
  class Native
    TYPES = { p: Fiddle::TYPE_VOIDP, i: Fiddle::TYPE_INT, v: Fiddle::TYPE_VOID }.freeze

    # A signature has a letter for each argument and then one for the result: "ppi".
    def initialize(handle, signatures)
      @handle = handle
      @signatures = signatures
      @functions = {}
    end

    # Strings go in as C strings, and nil as NULL.
    def call(name, *arguments)
      arguments = arguments.map { |each| each.is_a?(String) ? terminated(each) : each }
      function(name).call(*arguments)
    end

    # Memory for a function to put its answers into, as many pointers wide as asked.
    def self.slots(count = 1)
      size = count * Fiddle::SIZEOF_VOIDP
      Fiddle::Pointer.malloc(size, Fiddle::RUBY_FREE).tap { |memory| memory[0, size] = "\0" * size }
    end

    def self.text(pointer)
      pointer.null? ? nil : pointer.to_s
    end

    private

    def function(name)
      @functions[name] ||= begin
        *arguments, result = @signatures.fetch(name).chars.map { |letter| TYPES.fetch(letter.to_sym) }
        Fiddle::Function.new(@handle[name.to_s], arguments, result)
      end
    end

    def terminated(text)
      raise ArgumentError, "string contains null byte" if text.b.include?("\0")

      text.b << "\0"
    end
  end
end
