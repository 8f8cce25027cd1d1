# The values of the Puppet language that Ruby has no class for, under the names modules know.

module Orch
  # A value that stays in orch.
  class Held
    attr_reader :number

    def initialize(number, text, detail = nil)
      @number = number
      @text = text
      @detail = detail
    end

    def to_s
      @text
    end
    alias inspect to_s

    def ==(other)
      other.class == self.class && other.to_s == @text
    end
    alias eql? ==

    def hash
      @text.hash
    end
  end

  class HeldTime < Held
    include Comparable

    def to_r
      Rational(@detail, 10**9)
    end

    def to_i
      to_r.to_i
    end

    def to_f
      to_r.to_f
    end

    def <=>(other)
      to_r <=> other.to_r
    end

    def strftime(format)
      Scope.new(nil).call_function('strftime', [self, format])
    end
    alias format strftime
  end

  Deferred = Struct.new(:name, :arguments)
end

module Puppet
  module Pops
    module Types
      class PAnyType < Orch::Held
        def instance?(value)
          Orch::Channel.ask('mismatch', self, value).nil?
        end

        def name
          @text[/[\w:]+/]
        end
      end

      class PResourceType < PAnyType
        alias type_name name

        def ref
          @detail
        end

        def ==(other)
          other.is_a?(Orch::Resource) ? other == self : super
        end

        def title
          ref[/\[(.*)\]\z/m, 1]
        end
      end

      class PSensitiveType
        class Sensitive
          def initialize(value)
            @value = value
          end

          def unwrap
            @value
          end

          def to_s
            'Sensitive [value redacted]'
          end

          def inspect
            "#<#{self}>"
          end

          def ==(other)
            other.is_a?(Sensitive) && other.unwrap == @value
          end
          alias eql? ==

          def hash
            @value.hash
          end
        end
      end

      class PBinaryType
        Binary = Struct.new(:binary_buffer) do
          def self.from_binary_string(bytes)
            new(bytes.b)
          end

          def self.from_base64(text)
            new(text.unpack1('m'))
          end

          def to_s
            [binary_buffer].pack('m0')
          end
        end
      end

      class TypeParser
        def self.singleton
          new
        end

        def parse(text, _loader = nil)
          Orch::Channel.ask('type', text.to_s)
        end
      end

      class TypeCalculator
        class << self
          def instance?(type, value)
            type.instance?(value)
          end

          def infer_set(value)
            Orch::Scope.new(nil).call_function('type', [value])
          end

          def infer(value)
            Orch::Scope.new(nil).call_function('type', [value, 'reduced'])
          end
        end
      end
    end
  end
end
