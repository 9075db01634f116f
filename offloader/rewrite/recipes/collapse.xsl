<?xml version="1.0" encoding="UTF-8"?>
<!-- Adds COLLAPSE to each OpenMP loop directive on a perfect, rectangular nest, where the result stays the same. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
                xmlns:clocl="urn:clocl:recipes" xmlns:loop="urn:clocl:loops"
                exclude-result-prefixes="clocl loop">
  <xsl:import href="loops.xsl"/>

  <clocl:search stage="30"/>
  <xsl:template match="*" mode="loop:offers">
    <xsl:variable name="loop" select="."/>
    <xsl:for-each select="loop:depths(.)">
      <xsl:value-of select="clocl:offer($loop, ., clocl:why-not-collapse($loop, .))"/>
    </xsl:for-each>
  </xsl:template>

  <xsl:param name="depth" select="2"/>

  <xsl:template match="SgFortranDo[clocl:is-asked(., 'collapse')] | SgForStatement[clocl:is-asked(., 'collapse')]">
    <xsl:call-template name="loop:warn-if-serial"/>
    <xsl:apply-imports/>
  </xsl:template>

  <xsl:template match="SgFortranDo | SgForStatement" mode="loop:directive">
    <xsl:if test="clocl:is-selected(.)">
      <xsl:variable name="asked" select="clocl:arguments(., 'collapse')"/>
      <xsl:variable name="levels" select="concat($asked, substring($depth, 1, 9 * not($asked)))"/>
      <xsl:variable name="obstacle" select="clocl:why-not-collapse(., $levels)"/>
      <xsl:call-template name="loop:report">
        <xsl:with-param name="obstacle" select="$obstacle"/>
        <xsl:with-param name="done" select="concat('collapsed ', $levels, ' loops')"/>
      </xsl:call-template>
      <xsl:if test="not($obstacle)">
        <xsl:value-of select="clocl:with-clause(clocl:directive(.), 'collapse', $levels)"/>
      </xsl:if>
    </xsl:if>
  </xsl:template>
</xsl:stylesheet>
