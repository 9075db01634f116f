<?xml version="1.0" encoding="UTF-8"?>
<!-- Adds SCHEDULE(DYNAMIC) to each OpenMP loop directive that has no schedule. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
                xmlns:clocl="urn:clocl:recipes" xmlns:loop="urn:clocl:loops"
                exclude-result-prefixes="clocl loop">
  <xsl:import href="loops.xsl"/>

  <clocl:search stage="40"/>
  <xsl:template match="*" mode="loop:offers">
    <xsl:value-of select="clocl:offer(., '', clocl:why-not-schedule(.))"/>
  </xsl:template>

  <!-- The iterations that a thread takes at a time. -->
  <xsl:param name="chunk"/>

  <xsl:template match="SgFortranDo[clocl:is-asked(., 'schedule-dynamic')] | SgForStatement[clocl:is-asked(., 'schedule-dynamic')]">
    <xsl:call-template name="loop:warn-if-serial"/>
    <xsl:apply-imports/>
  </xsl:template>

  <xsl:template match="SgFortranDo | SgForStatement" mode="loop:directive">
    <xsl:if test="clocl:is-selected(.)">
      <xsl:variable name="asked" select="clocl:arguments(., 'schedule-dynamic')"/>
      <xsl:variable name="size" select="concat($asked, substring($chunk, 1, 9 * not($asked)))"/>
      <xsl:variable name="obstacle">
        <xsl:choose>
          <xsl:when test="$size and not(loop:is-count($size))">`<xsl:value-of select="$size"/>` is no chunk size</xsl:when>
          <xsl:otherwise><xsl:value-of select="clocl:why-not-schedule(.)"/></xsl:otherwise>
        </xsl:choose>
      </xsl:variable>
      <xsl:call-template name="loop:report">
        <xsl:with-param name="obstacle" select="string($obstacle)"/>
        <xsl:with-param name="done" select="'the schedule is now dynamic'"/>
      </xsl:call-template>
      <xsl:if test="not(string($obstacle))">
        <xsl:variable name="directive" select="clocl:directive(.)"/>
        <xsl:variable name="kind" select="loop:keyword('dynamic', $fortran and contains($directive, '$OMP'))"/>
        <xsl:value-of select="clocl:with-clause($directive, 'schedule',
                                                concat($kind, substring(', ', 1, 2 * boolean($size)), $size))"/>
      </xsl:if>
    </xsl:if>
  </xsl:template>
</xsl:stylesheet>
