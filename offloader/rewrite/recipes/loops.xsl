<?xml version="1.0" encoding="UTF-8"?>
<!-- What recipes for loops share, for Fortran and C alike. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
                xmlns:clocl="urn:clocl:recipes" xmlns:loop="urn:clocl:loops"
                xmlns:func="http://exslt.org/functions" xmlns:str="http://exslt.org/strings"
                extension-element-prefixes="func" exclude-result-prefixes="clocl loop str">
  <xsl:import href="identity.xsl"/>

  <xsl:variable name="fortran" select="/SgSourceFile/@language = 'fortran'"/>

  <!-- The parts of a counted loop's header. A loop may have no step; in C it is what is added or subtracted. -->
  <func:function name="loop:first">
    <xsl:param name="loop"/>
    <func:result select="$loop/self::SgFortranDo/*[1]/*[2] | $loop/SgForInitStatement/*/SgAssignOp/*[2] |
                         $loop/SgForInitStatement/*/*/SgAssignInitializer/*"/>
  </func:function>

  <func:function name="loop:last">
    <xsl:param name="loop"/>
    <func:result select="$loop/self::SgFortranDo/*[2] | $loop/self::SgForStatement/*[2]/*/*[2]"/>
  </func:function>

  <func:function name="loop:step">
    <xsl:param name="loop"/>
    <xsl:variable name="increment" select="$loop/self::SgForStatement/*[3]"/>
    <func:result select="$loop/self::SgFortranDo/*[3][not(self::SgNullExpression)] |
                         $increment[not(self::SgAssignOp)]/*[2] | $increment[self::SgAssignOp]/*[2]/*[2]"/>
  </func:function>

  <!-- The counter, as the source spells it. -->
  <func:function name="loop:counter">
    <xsl:param name="loop"/>
    <func:result select="$loop/self::SgFortranDo/*[1]/*[1] | $loop/self::SgForStatement/*[2]/*/*[1]"/>
  </func:function>

  <!-- A step that is a name stays one, so that the result holds when its value is changed. -->
  <func:function name="loop:has-literal-step">
    <xsl:param name="loop"/>
    <xsl:variable name="step" select="loop:step($loop)"/>
    <func:result select="not($step) or $step[self::SgIntVal or self::SgMinusOp/SgIntVal]"/>
  </func:function>

  <!-- Whether loop:steps is to be subtracted from the counter, and not added. -->
  <func:function name="loop:subtracts">
    <xsl:param name="loop"/>
    <func:result select="starts-with($loop/@test, '>') or (loop:has-literal-step($loop) and $loop/@step &lt; 0)"/>
  </func:function>

  <func:function name="loop:keyword">
    <xsl:param name="word"/>
    <xsl:param name="upper" select="/SgSourceFile/@case = 'upper'"/>
    <func:result select="translate($word, substring('abcdefghijklmnopqrstuvwxyz', 1, 26 * $upper),
                                   'ABCDEFGHIJKLMNOPQRSTUVWXYZ')"/>
  </func:function>

  <func:function name="loop:is-count">
    <xsl:param name="text"/>
    <func:result select="translate($text, '0123456789', '') = '' and $text >= 1 and $text &lt;= 1000000"/>
  </func:function>

  <!-- Empty if the counter can look so many steps past the loop's bounds, as far as those are constants. -->
  <func:function name="loop:why-no-room">
    <xsl:param name="loop"/>
    <xsl:param name="count"/>
    <xsl:variable name="is-short" select="$count > $loop/@room or $count * translate($loop/@step, '-', '') > $loop/@room"/>
    <func:result select="substring(concat('`', $loop/@counter, '` could overflow, ', $count, ' steps past its bounds'),
                                   1, 999 * $is-short)"/>
  </func:function>

  <!-- The depths of the loop's nest that are worth a search. There is always one, which may give a reason. -->
  <func:function name="loop:depths">
    <xsl:param name="loop"/>
    <func:result select="str:tokenize('2 3 4')[. = 2 or . &lt;= count(clocl:nest($loop))]"/>
  </func:function>

  <!-- So many steps of the current loop. -->
  <xsl:template name="loop:steps">
    <xsl:param name="count"/>
    <xsl:choose>
      <xsl:when test="loop:has-literal-step(.)"><SgIntVal value="{$count * translate(@step, '-', '')}"/></xsl:when>
      <xsl:when test="$count = 1"><Operand><xsl:copy-of select="loop:step(.)"/></Operand></xsl:when>
      <xsl:otherwise>
        <SgMultiplyOp><SgIntVal value="{$count}"/><xsl:copy-of select="loop:step(.)"/></SgMultiplyOp>
      </xsl:otherwise>
    </xsl:choose>
  </xsl:template>

  <!-- The expression `from`, moved on by so many steps of the current loop, or moved back. -->
  <xsl:template name="loop:moved">
    <xsl:param name="from"/>
    <xsl:param name="count"/>
    <xsl:param name="back" select="false()"/>
    <xsl:variable name="subtracts" select="loop:subtracts(.) != $back"/>
    <xsl:element name="Sg{substring('Subtract', 1, 8 * $subtracts)}{substring('Add', 1, 3 * not($subtracts))}Op">
      <xsl:copy-of select="$from"/>
      <xsl:call-template name="loop:steps"><xsl:with-param name="count" select="$count"/></xsl:call-template>
    </xsl:element>
  </xsl:template>

  <!-- The third child of a loop like the current one, which takes so many steps at once with `counter`. -->
  <xsl:template name="loop:stride">
    <xsl:param name="counter"/>
    <xsl:param name="count"/>
    <Text>
      <xsl:if test="not($fortran)"><xsl:value-of select="concat($counter, ' ')"/></xsl:if>
      <xsl:if test="loop:subtracts(.)">-</xsl:if>
      <xsl:if test="not($fortran or loop:subtracts(.))">+</xsl:if>
      <xsl:if test="not($fortran)">= </xsl:if>
      <xsl:call-template name="loop:steps"><xsl:with-param name="count" select="$count"/></xsl:call-template>
    </Text>
  </xsl:template>

  <!-- A copy in which the element `old` is `new`, and likewise a second pair. -->
  <xsl:template match="*" mode="loop:replace">
    <xsl:param name="old"/>
    <xsl:param name="new"/>
    <xsl:param name="old2" select="/.."/>
    <xsl:param name="new2"/>
    <xsl:choose>
      <xsl:when test="generate-id() = generate-id($old)"><xsl:copy-of select="$new"/></xsl:when>
      <xsl:when test="generate-id() = generate-id($old2)"><xsl:copy-of select="$new2"/></xsl:when>
      <xsl:otherwise>
        <xsl:copy>
          <xsl:copy-of select="@*"/>
          <xsl:apply-templates mode="loop:replace">
            <xsl:with-param name="old" select="$old"/>
            <xsl:with-param name="new" select="$new"/>
            <xsl:with-param name="old2" select="$old2"/>
            <xsl:with-param name="new2" select="$new2"/>
          </xsl:apply-templates>
        </xsl:copy>
      </xsl:otherwise>
    </xsl:choose>
  </xsl:template>

  <!-- A recipe changes a loop's OpenMP directive by giving its new text in this mode, -->
  <xsl:template match="*" mode="loop:directive"/>
  <!-- and has the `xev` directive that it has obeyed removed by giving that directive's name in this one. -->
  <xsl:template match="*" mode="loop:obeyed"/>

  <xsl:template match="PreprocessingInfo[@type = 'openmp'] | SgPragmaDeclaration">
    <xsl:variable name="loop" select="clocl:loop-after(.)"/>
    <xsl:variable name="text">
      <xsl:apply-templates select="$loop[clocl:is-loop-directive(current())]" mode="loop:directive"/>
    </xsl:variable>
    <xsl:variable name="obeyed"><xsl:apply-templates select="$loop" mode="loop:obeyed"/></xsl:variable>
    <xsl:choose>
      <xsl:when test="string($text) and self::PreprocessingInfo">
        <xsl:copy><xsl:copy-of select="@*"/><xsl:value-of select="$text"/></xsl:copy>
      </xsl:when>
      <xsl:when test="string($text)">
        <Lines>
          <xsl:apply-templates select="PreprocessingInfo"/>
          <PreprocessingInfo line="{@line}"><xsl:value-of select="$text"/></PreprocessingInfo>
        </Lines>
      </xsl:when>
      <xsl:when test="string($obeyed) and generate-id() = generate-id(clocl:request($loop, $obeyed))">
        <Lines><xsl:apply-templates select="PreprocessingInfo"/></Lines>
      </xsl:when>
      <xsl:otherwise><xsl:apply-imports/></xsl:otherwise>
    </xsl:choose>
  </xsl:template>

  <!-- A recipe with the element clocl:search calls clocl:offer in this mode, for each way to apply it to a loop. -->
  <xsl:template match="*" mode="loop:offers"/>

  <xsl:template match="SgGlobal[clocl:is-listing(.)]">
    <xsl:apply-templates select="//*[self::SgFortranDo or self::SgForStatement]" mode="loop:offers"/>
  </xsl:template>

  <!-- For a recipe that obeys the directive `xev NAME`, on each of them. -->
  <xsl:template name="loop:warn-if-stray">
    <xsl:if test="not(clocl:loop-after(.)) and clocl:is-selected(.)">
      <xsl:value-of select="clocl:note(., 'skipped: no counted loop follows the directive')"/>
    </xsl:if>
  </xsl:template>

  <!-- For a recipe that changes OpenMP directives, on each loop that it is asked for. -->
  <xsl:template name="loop:warn-if-serial">
    <xsl:if test="not(clocl:directive(.))">
      <xsl:value-of select="clocl:note(., 'skipped: it has no OpenMP loop directive')"/>
    </xsl:if>
  </xsl:template>

  <!-- Says what became of the current loop. -->
  <xsl:template name="loop:report">
    <xsl:param name="obstacle"/>
    <xsl:param name="done"/>
    <xsl:choose>
      <xsl:when test="$obstacle"><xsl:value-of select="clocl:note(., concat('skipped: ', $obstacle))"/></xsl:when>
      <xsl:otherwise><xsl:value-of select="clocl:note(., $done)"/></xsl:otherwise>
    </xsl:choose>
  </xsl:template>
</xsl:stylesheet>
